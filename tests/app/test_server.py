"""The server of `radscribe serve`, as a script meets it."""

import http.client
import io
import json
import re
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from radscribe.app.uploads import MAX_UPLOAD_BYTES, Upload
from radscribe.cli.app import app
from radscribe.core.errors import RadscribeError
from tests.app.conftest import TELLING, serving
from tests.reports.browser import wait_for

CLIENT = httpx2.Client(trust_env=False, timeout=120)


def post(address, files, path="/api/caption", headers=None, **form):
    """`files` are paths, or pairs of a name and its bytes."""
    named = [each if isinstance(each, tuple) else (each.name, each.read_bytes()) for each in files]
    return CLIENT.post(address + path, files=[("files", each) for each in named], data=form, headers=headers)


def lines(reply):
    assert reply.status_code == 200, reply.text
    return list(map(json.loads, reply.text.splitlines()))


def test_a_script_gets_the_answer_of_caption_json(ward, address, monkeypatch):
    files = ward.studies[1]
    monkeypatch.chdir(files[0].parent)
    arguments = ["caption", str(ward.model), *(file.name for file in files), "--json", "--context", TELLING]
    expected = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert lines(post(address, files, context=TELLING)) == [expected]
    assert lines(post(address, files)) != [expected]


def test_a_bad_file_is_named_the_rest_are_captioned_and_no_upload_is_kept(
    ward, address, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    first, second = (files[0].read_bytes() for files in ward.studies[:2])
    files = [
        ("a.dcm", first),
        ("notes.txt", b"x"),
        ("a.dcm", second),
        ("ward/notes.txt", b"x"),
        ("ward/b.png", b""),
    ]
    found = lines(post(address, files))
    assert [line["images"] for line in found if "id" in line] == [["a.dcm"], ["copy 2/a.dcm"]]
    assert [line["error"].split(" is ")[0] for line in found if "error" in line] == [
        "notes.txt",
        "ward/b.png",
    ]
    assert "radscribe-upload" not in str(found)
    assert post(address, [("b.png", b"")], "/page/saliency").json()["detail"].startswith("b.png is empty")
    assert wait_for(lambda: not list(tmp_path.iterdir()))


@given(st.lists(st.text("./\\a\0é ", max_size=8) | st.sampled_from(["copy 2", "x" * 999]), max_size=6))
def test_no_name_leaves_the_folder_or_replaces_another_file(tmp_path_factory, names):
    upload = Upload(tmp_path_factory.mktemp("upload"))
    for number, name in enumerate(names):
        upload.add(name, io.BytesIO(bytes([number])))
    assert all(file.resolve().is_relative_to(upload.folder.resolve()) for file in upload.files)
    assert [file.read_bytes()[0] for file in upload.files] == list(range(len(names)))


def test_one_history_is_refused_for_several_studies(ward, address):
    reply = post(address, [*ward.studies[0], *ward.studies[1]], context=TELLING)
    assert reply.status_code == 400 and "belongs to one study" in reply.json()["detail"]
    found = lines(post(address, [("notes.txt", b"x"), *ward.studies[0]], context=TELLING))
    assert ["error" in line for line in found] == [True, False]


def test_people_at_once_get_their_own_results(ward, address):
    def ask(files):
        return lines(post(address, [("scan.dcm", files[0].read_bytes())], context=files[0].stem))

    alone = list(map(ask, ward.studies[:6]))
    with ThreadPoolExecutor(6) as people:
        assert list(people.map(ask, ward.studies[:6])) == alone
    assert len({json.dumps(each) for each in alone}) == 6


def test_a_structured_report_has_the_calls_and_needs_dicom(ward, address):
    (line,) = lines(post(address, ward.studies[1]))
    report = pydicom.dcmread(io.BytesIO(post(address, ward.studies[1], "/page/report").content))
    texts = {each.value for each in report.iterall() if each.keyword == "TextValue"}
    assert line["findings"] and {f"{each['name']}: {each['call']}" for each in line["findings"]} < texts


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_other_sites_and_host_names_are_refused(ward, address, headers, status):
    assert CLIENT.get(address, headers=headers).status_code == status
    assert post(address, ward.studies[0], headers=headers).status_code == status


@pytest.mark.parametrize(
    ("header", "status"),
    [(("Content-Length", MAX_UPLOAD_BYTES + 1), 413), (("Transfer-Encoding", "chunked"), 411)],
)
def test_an_upload_past_the_limit_is_refused_before_it_is_sent(address, header, status):
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/api/caption")
    connection.putheader(*header)
    connection.endheaders()
    assert connection.getresponse().status == status
    connection.close()


def test_with_a_token_every_request_must_bring_it(ward, captioning):
    with serving(captioning, "sesame") as address:
        assert [CLIENT.get(f"{address}/?token={each}").status_code for each in ("", "é", "sesame")] == [
            401,
            401,
            200,
        ]
        assert post(address, ward.studies[0]).status_code == 401
        headers = {"Authorization": "Bearer sesame", "Host": "ward.example"}
        assert len(lines(post(address, ward.studies[0], headers=headers))) == 1
        assert post(address, ward.studies[0], headers=headers | {"Origin": "null"}).status_code == 403


def test_another_address_needs_a_token_and_a_busy_port_is_named(ward):
    def serve(*options):
        CliRunner().invoke(app, ["serve", str(ward.model), *options], catch_exceptions=False)

    with pytest.raises(RadscribeError, match="needs a secret"):
        serve("--host", "127.0.0.2", "--token", "short")
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(RadscribeError, match="another --port"),
    ):
        serve("--port", str(busy.getsockname()[1]))


def test_the_command_serves_the_page_on_loopback(ward):
    # Under nohup, the server would inherit an ignored SIGHUP, and rightly stay.
    main = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); "
    main += "from radscribe.cli.app import main; main()"
    command = [sys.executable, "-c", main, "serve", ward.model, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http\S+", line)))
            assert address.startswith("http://127.0.0.1:") and "A research tool" in CLIENT.get(address).text
            assert CLIENT.get(f"{address}docs").status_code == 404
            process.send_signal(signal.SIGHUP)
            assert process.wait(60) == -signal.SIGTERM
        finally:
            process.terminate()
