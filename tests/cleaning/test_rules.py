import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radscribe.cleaning.rules import clean_by_rules

CLEANED = [
    ("A cyst of 3 Ã— 4 cm, tilted by 12Â°.", "A cyst of 3 × 4 cm, tilted by 12°."),
    ("The patientâ€™s\u00a0ground\u2010glass\u200b nodule.", "The patient's ground-glass nodule."),
    ("A nodule (5 mm) in the apex (left) (white arrow).", "A nodule (5 mm) in the apex (left)."),
    ("A nodule (5 mm, thin red arrows) and a cyst [arrowhead].", "A nodule (5 mm) and a cyst."),
    ("A cyst (*) beside the stent (dotted line; Fig. 2b).", "A cyst beside the stent."),
    ("A cyst (left arrow)near the hilum.", "A cyst near the hilum."),
    ("Renal CT (arrow shows the stone).", "Renal CT (the stone)."),
    ("Renal CT.The blue arrow points to a stone.", "Renal CT. The image shows a stone."),
    ("Renal CT Blue arrows show stones.", "Renal CT. The image shows stones."),
    ("The blue arrow points to a stone.", "The image shows a stone."),
    ("Renal CT. Red arrow: stone.", "Renal CT. Stone."),
    ("Renal CT with arrows pointing at two stones.", "Renal CT showing two stones."),
    ("A stone, as marked by the yellow circle.", "A stone."),
    ("The stone is marked with an arrow.", "The stone is shown."),
    ("Figure 3. Case 2: Pelvic MRI.", "Pelvic MRI."),
    ("Fig. 4 shows a hip fracture.", "The image shows a hip fracture."),
    ("The mass has grown compared with Figure 1.", "The mass has grown."),
    ("The mass is smaller than that in Figure 1.", "The mass is smaller than that in another image."),
    ("Knee MRI of patient no. 12 showing a tear.", "Knee MRI showing a tear."),
    ("Knee MRI of Case 2The meniscus is torn.", "Knee MRI. The meniscus is torn."),
    ("Patient 3 with a torn meniscus.", "The patient with a torn meniscus."),
    ("A rare variant [3, 7-9] of the arch (Doe et al., 2011).", "A rare variant of the arch."),
    ("A bezoar. Image courtesy of Dr. A. Doe, Leeds.", "A bezoar."),
    ("A bezoar. Courtesy of Dr. Doe. The wall is thin.", "A bezoar. The wall is thin."),
    ("A bezoar. From: Doe J: On bezoars. Gut 4, 1-9 (1950) (with permission).", "A bezoar."),
    ("Figure 2.", ""),
]
UNTOUCHED = [
    "A nodule (5 mm) at the base (left), seen on computed tomography (CT).",
    "The catheter (central line) ends in the cava [12 mm above the atrium].",
    "Radiograph of the same patient 3 days later.",
    "CT of patient 2 weeks after a fall (March, 2020).",
    "The lungs held metastases (not shown).",
    "In this case 3 nodules are seen.",
    "Coarctation with the figure 3 sign, and a figure-of-8 wire.",
    "Narrowing of the marrow cavity.",
    "The white line of the pleura shows a pneumothorax.",
    "Bleeding source: left gastric artery.",
    "Erosion of the inner table 2 cm from the suture.",
    "pH probe in the oesophagus, e.g. at T4.",
    "1. No effusion. 2. Stable XXXX opacities, 3.5 cm.",
]


@pytest.mark.parametrize(("text", "cleaned"), CLEANED)
def test_what_belongs_to_the_article_is_dropped(text, cleaned):
    assert clean_by_rules(text) == cleaned
    assert clean_by_rules(cleaned) == cleaned


@pytest.mark.parametrize("text", UNTOUCHED)
def test_what_describes_the_image_stays(text):
    assert clean_by_rules(text) == text


@given(st.sampled_from(UNTOUCHED), st.sampled_from(["(arrows)", "[4]", "(Fig. 2)", "(case 7; red star)"]))
def test_a_note_leaves_no_trace(text, note):
    assert clean_by_rules(f"Figure 1: {text[:-1]} {note}.") == text


@given(st.text() | st.lists(st.sampled_from([*"()[].,: ", "arrow", "Fig", "case", " 2", "ß"])).map("".join))
def test_any_text_comes_out_on_one_tidy_line(text):
    cleaned = clean_by_rules(text)
    assert cleaned == " ".join(cleaned.split())


def test_real_reports_lose_no_word(real_data):
    reports = pd.read_csv(next((real_data / "iu_xray").rglob("indiana_reports.csv")))["findings"].dropna()
    for report in reports[:500]:
        assert "".join(filter(str.isalnum, clean_by_rules(report))) == "".join(filter(str.isalnum, report))
