import pytest

from radscribe.concepts.annotator import default_annotator

MARKS = {"present": "+", "absent": "-", "uncertain": "?"}


def marked(text, categories=("finding", "device")):
    mentions = [each for each in default_annotator().annotate(text) if each.category in categories]
    return " ".join(MARKS[each.status] + text[each.start : each.end].lower() for each in mentions)


CASES = {
    "No effusion, pneumothorax or edema.": "-effusion -pneumothorax -edema",
    "No consolidation, suspicious opacity, or pneumothorax is seen.": "-consolidation -opacity -pneumothorax",
    "No consolidation, possible mass, or pneumothorax.": "-consolidation -mass -pneumothorax",
    "No consolidation, effusion, pneumothorax identified.": "-consolidation -effusion -pneumothorax",
    "Neither effusion nor pneumothorax.": "-effusion -pneumothorax",
    "The lungs are clear of consolidation and edema.": "-consolidation -edema",
    "CT did not show a fracture.": "-fracture",
    "There isn't any effusion.": "-effusion",
    "No opacity to suggest pneumonia.": "-opacity -pneumonia",
    "No nodule in the right lung or effusion.": "-nodule -effusion",
    "No recurrence of the tumour.": "-tumour",
    "Complete resolution of the thrombus.": "-thrombus",
    "No acute, displaced fractures are seen.": "-fractures",
    "No post-operative hematoma.": "-hematoma",
    "Resolution of previously demonstrated infiltrates.": "-infiltrates",
    "Removal of the drain and the left stent.": "-drain -stent",
    "Non-calcified nodule.": "-calcified +nodule",
    "No evidence of\npneumothorax or\neffusion\nCardiomegaly": "-pneumothorax -effusion +cardiomegaly",
    # The cue follows its noun.
    "Pneumothorax is not seen.": "-pneumothorax",
    "The pneumothorax has resolved.": "-pneumothorax",
    "Effusion and edema have resolved.": "-effusion -edema",
    "Mild cardiomegaly and the pneumothorax has resolved.": "+cardiomegaly -pneumothorax",
    "The nodule, which was seen previously, has resolved.": "-nodule",
    "The pneumothorax after biopsy has resolved.": "-pneumothorax",
    "The edema around the mass has resolved.": "-edema +mass",
    "Pneumothorax: none. Effusion: no. Edema: mild.": "-pneumothorax -effusion +edema",
    "Effusion is present, pneumothorax is not.": "+effusion -pneumothorax",
    "Pneumothorax after chest tube removal.": "+pneumothorax -chest tube",
    # Shorthand.
    "Opacity, ?left basal pneumonia. Cardiomegaly.": "+opacity ?pneumonia +cardiomegaly",
    "Opacity (? atelectasis) and a nodule.": "+opacity ?atelectasis +nodule",
    "Pneumonia? Cardiomegaly.": "?pneumonia +cardiomegaly",
    "Effusion (-), edema (+), nodule (?), cardiomegaly": "-effusion +edema ?nodule +cardiomegaly",
    "Fracture?? No effusion. Pneumothorax ? No edema.": "?fracture -effusion +pneumothorax -edema",
    "Cough, ?pneumonia CXR shows effusion": "?pneumonia +effusion",
    "Opacity?pneumonia": "+opacity ?pneumonia",
    "CT shows a 3 ? 4 cm mass": "+mass",
    "Low sensitivity for fracture, slightly large effusion": "+fracture +effusion",
    "The heart is not borderline in size.": "-borderline in size",
    "CT is more sensitive in detecting small nodules.": "?nodules",
    "The heart is borderline in size.": "?borderline in size",
    # The scope ends.
    "No effusion but a nodule.": "-effusion +nodule",
    "No effusion. Nodule.": "-effusion +nodule",
    "No effusion; nodule.": "-effusion +nodule",
    "No pneumothorax, small left effusion.": "-pneumothorax +effusion",
    "No pneumothorax is seen and effusion persists.": "-pneumothorax +effusion",
    "No fracture, osteophytes are present.": "-fracture +osteophytes",
    "Nodule (no calcification) near a cyst.": "+nodule -calcification +cyst",
    "No effusion and left pneumothorax.": "-effusion +pneumothorax",
    "No pneumothorax post chest tube placement.": "-pneumothorax +chest tube",
    "No enhancement of the mass.": "+mass",
    "The lesion does not enhance and contains calcification.": "+lesion +calcification",
    "Removal of the screw and insertion of a cage.": "-screw +cage",
    # These only look like negations.
    "No change in the effusion.": "+effusion",
    "No significant interval change in cardiomegaly or edema.": "+cardiomegaly +edema",
    "No change in effusion and no pneumothorax.": "+effusion -pneumothorax",
    "The effusion has not resolved.": "+effusion",
    "Near complete resolution of the effusion.": "+effusion",
    "Marked resolution of the edema.": "+edema",
    "Partially resolved pneumonia.": "+pneumonia",
    "CT without IV contrast: hemorrhage.": "+hemorrhage",
    "Not only effusion but also edema.": "+effusion +edema",
    "A nodule that was not seen on admission.": "+nodule",
    "Fracture non-union and free air.": "+fracture +non-union +free air",
    "CT of May 2020: nodule.": "+nodule",
    # Doubt.
    "Pneumonia cannot be excluded.": "?pneumonia",
    "Edema is difficult to entirely exclude.": "?edema",
    "Cannot rule out fracture.": "?fracture",
    "Abscess was ruled out.": "-abscess",
    "Opacity may represent atelectasis or pneumonia.": "+opacity ?atelectasis ?pneumonia",
    "Opacity may be due to atelectasis or edema.": "+opacity ?atelectasis ?edema",
    "Opacity, likely secondary to edema.": "+opacity ?edema",
    "Opacity due to edema.": "+opacity +edema",
    "Atelectasis vs. pneumonia.": "?atelectasis ?pneumonia",
    "No effusion, possible pneumonia.": "-effusion ?pneumonia",
    "Opacity consistent with pneumonia.": "+opacity +pneumonia",
    "The nodule is not well seen.": "?nodule",
    "Borderline heart size.": "?borderline heart size",
    "Suggestive of infarction (arrow), and thrombus (star).": "?infarction +thrombus",
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_status(text, expected):
    assert marked(text) == expected


@pytest.mark.parametrize("recase", [str.lower, str.upper])
def test_status_does_not_depend_on_case(recase):
    cases = {text: expected for text, expected in CASES.items() if "\n" not in text}
    assert {text: marked(recase(text)) for text in cases} == cases


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CT shows no nodule in the liver.", "+ct +liver"),
        ("No liver lesion on MRI.", "+liver +mri"),
        ("Thrombus in the aorta has resolved.", "+aorta"),
        ("The lungs have cleared.", "+lungs"),
        ("The gallbladder is absent.", "-gallbladder"),
        ("The appendix is not visualized.", "-appendix"),
        ("Absence of the spleen.", "-spleen"),
    ],
)
def test_an_organ_is_absent_only_when_the_cue_is_about_it(text, expected):
    assert marked(text, ("anatomy", "modality")) == expected
