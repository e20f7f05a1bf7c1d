"""The only words that an augmentation may touch. The lists are model-labelled.

No lexicon knows every finding, so listing the words to protect would let some through. These lists name
the harmless words instead: none is a finding, side, negation, hedge, severity or number.
"""

import re


class WordGroups:
    """Rows of words or phrases that may stand in for one another."""

    def __init__(self, rows: str) -> None:
        groups = [row.strip().split(", ") for row in rows.strip().splitlines()]
        self.others = {
            word: [other for other in group if other != word] for group in groups for word in group
        }
        longest_first = sorted(self.others, key=len, reverse=True)
        self.pattern = re.compile(rf"(?<![\w/'-])(?a:{'|'.join(longest_first)})(?![\w/'-])", re.I)


# Each member fits wherever the others do, since nothing reads the context.
SYNONYMS = WordGroups(
    """
    shows, demonstrates, reveals, depicts
    show, demonstrate, reveal, depict
    showing, demonstrating, revealing, depicting
    is seen, is visualized, is observed, is identified
    are seen, are visualized, are observed, are identified
    was seen, was visualized, was observed, was identified
    were seen, were visualized, were observed, were identified
    be seen, be visualized, be observed, be identified
    within normal limits, within the normal range
    chest radiograph, chest x-ray
    chest radiographs, chest x-rays
    abdominal radiograph, abdominal x-ray
    abdominal radiographs, abdominal x-rays
    plain radiograph, plain x-ray
    plain radiographs, plain x-rays
    computed tomography, computerized tomography
    ultrasonography, sonography
    examination, exam
    examinations, exams
    prior study, previous study, earlier study
    prior studies, previous studies, earlier studies
    obtained, acquired
    cardiac silhouette, cardiac shadow, heart shadow
    heart size, cardiac size
    cardiac contour, cardiac outline
    cardiac contours, cardiac outlines
    mediastinal contour, mediastinal outline
    mediastinal contours, mediastinal outlines
    cardiomediastinal contour, cardiomediastinal outline
    cardiomediastinal contours, cardiomediastinal outlines
    pulmonary vasculature, lung vasculature
    pulmonary vascularity, lung vascularity
    pulmonary parenchyma, lung parenchyma
    osseous, bony
    vertebral column, spinal column
    airspace, air space
    located, situated
    adjacent to, next to
    compared to, compared with
    involving, affecting
    postoperative, postsurgical
    preoperative, presurgical
    """
)

# Looser rows, in which the language model decides what fits the sentence.
CONTEXTUAL = WordGroups(
    """
    shows, demonstrates, reveals, depicts, displays, illustrates, exhibits
    show, demonstrate, reveal, depict, display, illustrate, exhibit
    showed, demonstrated, revealed, depicted, displayed, illustrated, exhibited
    showing, demonstrating, revealing, depicting, displaying, illustrating, exhibiting
    seen, noted, identified, observed, detected, found, visible, evident, present
    obtained, acquired, taken, performed
    located, situated, positioned
    image, picture
    images, pictures
    study, examination, exam
    studies, examinations, exams
    view, projection
    views, projections
    region, area
    regions, areas
    contour, outline, silhouette, shape
    contours, outlines, silhouettes, shapes
    structures, elements
    appearance, configuration
    in, within
    prior, previous, earlier
    """
)

MOVABLE = frozenset({"the", "a", "an", "there", "is", "are", "was", "were", "on", "at", *CONTEXTUAL.others})

# Set phrases, in which a harmless word is part of a hedge, a limit or the name of a sign.
# An appendix that is "not seen" may well be present.
FIXED_PHRASES = re.compile(
    r"\b(?:in (?:keeping|favou?r|situ|place|view of|line|position)|within (?:\w+ ){0,3}(?:limits|range)"
    r"|prior to|at (?:least|most|present)|mirror image|\w+ signs?|not(?: \w+){1,2}"
    r"|(?:in|within) (?:\w+ ){0,2}(?:\d+|(?:hour|day|week|month|year)s?))\b",
    re.I,
)
