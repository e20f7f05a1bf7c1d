import pytest

from radscribe.cleaning.sanity import form_problem, unwrap

CAPTION = "Parotid MRI in Sjögren disease, with a cyst."


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("A cyst of 3 × 4 mm at 30°, with a 200 µm wall.", None),
        ("The patient’s MRI shows Sjögren disease.", None),
        ("...", "empty"),
        ("Sure! The MRI shows a cyst.", "malformed"),
        ("I cannot help with medical images.", "malformed"),
        ("The MRI shows a cyst.\n\nI removed the rest.", "malformed"),
        ("The MRI shows a **cyst**.", "malformed"),
        ("The MRI shows a cyst. Concepts: Cyst", "malformed"),
        ("The new caption is: MRI of a cyst.", "malformed"),
        ("Cyst.", "length"),
        ("The MRI shows a cyst. " * 9, "length"),
        ("The MRI shows a 囊肿 in the gland.", "characters"),
        ("The MRI shows a cyst \ufffd in the gland.", "characters"),
    ],
)
def test_form(reply, problem):
    assert form_problem(CAPTION, reply) == problem


def test_a_short_caption_may_stay_short():
    assert form_problem("Chest XR", "Chest radiograph.") is None


@pytest.mark.parametrize("reply", ['"A cyst."', "New caption: A cyst.\n", "**Cleaned Caption:** “A cyst.”"])
def test_labels_and_quotes_are_taken_off(reply):
    assert unwrap(reply) == "A cyst."
