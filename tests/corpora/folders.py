"""Small corpora on disk, and reading them as the pipeline does."""

import csv
import io
import tarfile
import zipfile

import numpy as np
from PIL import Image

from radscribe.corpora.corpus import Source
from radscribe.corpora.reading import read_corpus
from radscribe.corpora.settings import CorpusSettings


def source_of(folder, workspace=None, **settings):
    workspace = workspace or folder.parent
    return Source(folder, CorpusSettings(**settings), workspace / "cache", workspace / ".salt")


def read(folder, workspace=None, find_cuis=lambda text: [], **settings):
    return read_corpus(source_of(folder, workspace, **settings), find_cuis)


def by_id(corpus):
    return {study.id: study for study in corpus.studies}


def reasons(corpus):
    return {study_id: reason for study_id, reason, _ in corpus.left_out}


def write(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_rows(path, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return write(path, text.getvalue())


def png(seed):
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 6), dtype=np.uint8)
    content = io.BytesIO()
    Image.fromarray(blocks).resize((48, 48), Image.Resampling.BICUBIC).save(content, "PNG")
    return content.getvalue()


def tgz(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def openi_report(findings, impression, *images):
    views = "".join(f'<parentImage id="{image}"/>' for image in images)
    return (
        '<?xml version="1.0" encoding="utf-8"?><eCitation><Abstract>'
        '<AbstractText Label="INDICATION">Cough.</AbstractText>'
        f'<AbstractText Label="FINDINGS">{findings}</AbstractText>'
        f'<AbstractText Label="IMPRESSION">{impression}</AbstractText></Abstract>{views}</eCitation>'
    ).encode()
