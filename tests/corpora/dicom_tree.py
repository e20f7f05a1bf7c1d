"""DICOM files as a PACS exports them."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid


def write_dicom(path, pixels=True, **tags):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.update(
        {
            "SOPClassUID": uid.SecondaryCaptureImageStorage,
            "SOPInstanceUID": uid.generate_uid(entropy_srcs=[str(path)]),
            "StudyInstanceUID": uid.generate_uid(entropy_srcs=[str(path.parent)]),
            "SeriesInstanceUID": "1.2.3",
            "Modality": "DX",
            "PatientName": "Roe^Jane",
            **tags,
        }
    )
    if pixels:
        noise = np.random.default_rng(list(path.name.encode())).integers(0, 256, (16, 16), dtype=np.uint8)
        dataset.set_pixel_data(noise, "MONOCHROME2", 8, generate_instance_uid=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path
