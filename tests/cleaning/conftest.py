import pytest

from tests.cleaning.gemini_server import KEY, serving


@pytest.fixture
def server(monkeypatch):
    """Points the google-genai client, here and in child processes, at a loopback server."""
    with serving() as running:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", running.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        monkeypatch.setattr("radscribe.cleaning.gemini.FIRST_BACKOFF_SECONDS", 0.01)
        yield running
