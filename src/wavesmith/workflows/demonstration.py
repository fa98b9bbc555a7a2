"""`demo`: the whole chain on generated data, through the same files and functions as a user's own."""

import io
from pathlib import Path

import h5py
import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.catalog.opening import open_catalog
from wavesmith.catalog.standin.writer import write_stand_in
from wavesmith.checks.auditing import audit
from wavesmith.errors import InputError
from wavesmith.inference.result import Result
from wavesmith.inference.simulation import inject, model_spectra, silent_network, with_noise
from wavesmith.progress import announce
from wavesmith.report.audit import write_audit
from wavesmith.report.inference import write_report
from wavesmith.storage import SUMMARY_NAME, check_replaceable, write_files
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.single_run import source_of
from wavesmith.workflows.building import build
from wavesmith.workflows.campaign import ANGLES, TRIGGER_GPS
from wavesmith.workflows.hypotheses import Surrogate
from wavesmith.workflows.inferring import infer

INJECTED_RUN = "eco40"
_MASS, _SNR = 250.0, 18.0
_DURATION_S, _RATE_HZ = 32, 2048


def run_demo(folder: Path) -> tuple[Model, Result, dict[str, float]]:
    """Returns the model, the result, and the true parameters of the injected signal."""
    catalog_folder = folder / "catalog"
    earlier_demo = (folder / SUMMARY_NAME).exists() and (folder / "strain").is_dir()
    check_replaceable(folder / SUMMARY_NAME)
    if not earlier_demo:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(
                f"{folder}: is not empty, and holds no finished demo. Choose a new folder with -o."
            )
        write_stand_in(catalog_folder)
    catalog = open_catalog(catalog_folder)
    write_audit(audit(catalog), folder / "audit")
    # The injected run takes no part in the model, so that recovering it is a real test.
    model = build(catalog, exclude=[INJECTED_RUN])
    model.save(folder / "model.h5")

    announce("Simulating three detectors")
    quiet = silent_network(model_spectra(), TRIGGER_GPS, _DURATION_S, f_max_hz=1000.0)
    signal = {"total_mass": _MASS, "geocent_time": TRIGGER_GPS, **ANGLES}
    data, truth = inject(
        source_of(catalog[INJECTED_RUN]), with_noise(quiet, np.random.default_rng(0)), signal, _SNR
    )
    spectra = np.zeros((len(data.detectors), _DURATION_S * _RATE_HZ // 2 + 1), complex)
    spectra[:, np.round(data.frequencies_hz * _DURATION_S).astype(int)] = data.strain
    strains = np.roll(np.fft.irfft(spectra) * _RATE_HZ, _DURATION_S * _RATE_HZ // 2, axis=1)
    files = {name: folder / "strain" / f"{name}.hdf5" for name in data.detectors}
    write_files({file: _strain_file(samples) for file, samples in zip(files.values(), strains, strict=True)})

    result = infer(folder / "model.h5", time=TRIGGER_GPS, strain=files, output=folder, report=False)
    truth |= catalog[INJECTED_RUN].parameters
    announce("Drawing the report")
    write_report(result, folder, Surrogate(model).signals(result, count=60), truth=truth)
    return model, result, truth


def _strain_file(samples: RealArray) -> bytes:
    """In GWpy's layout."""
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file["Strain"] = samples
        file["Strain"].attrs.update(
            x0=TRIGGER_GPS - _DURATION_S / 2, dx=1 / _RATE_HZ, xunit="s", synthetic=True
        )
    return image.getvalue()
