import gzip
import subprocess
import sys

import h5py
import numpy as np
import pytest
from gwosc_server import write_gwosc_hdf5
from hypothesis import given
from hypothesis import strategies as st

from wavesmith.detector_files.strain import read_strain
from wavesmith.errors import InputError

START = 1126259446
SAMPLES = np.random.default_rng(0).normal(0, 1e-21, 4096)
SAMPLES[100:110] = np.nan


def write_gwosc_text(path, samples=SAMPLES, rate=2048):
    header = (
        "Gravitational wave strain for GW150914-v1 for H1 (see http://losc.ligo.org)\n"
        f"This file has {rate} samples per second\nstarting GPS {START} duration 2"
    )
    np.savetxt(path, samples, header=header)
    return path


def write_with_gwpy(path, channel="H1:TEST-STRAIN"):
    from gwpy.timeseries import TimeSeries

    TimeSeries(SAMPLES, t0=START, sample_rate=2048, name=channel, channel=channel).write(str(path))
    return path


WRITERS = {
    "gwosc.hdf5": lambda path: write_gwosc_hdf5(path, SAMPLES, START, 2048, "H1"),
    "gwosc.txt": write_gwosc_text,
    "gwosc.txt.gz": write_gwosc_text,
    "gwpy.h5": write_with_gwpy,
    "gwpy.gwf": write_with_gwpy,
    "H1_gwpy.txt": write_with_gwpy,
    "H1_gwpy.csv": write_with_gwpy,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_strain_and_knows_its_detector(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    strain = read_strain(path, "H1")
    np.testing.assert_array_equal(strain.samples, SAMPLES)
    assert (strain.start_gps, strain.rate_hz, strain.synthetic) == (START, 2048, False)
    for other in ("L1", "V1"):
        with pytest.raises(InputError, match=f"given for {other}.*H1"):
            read_strain(path, other)


@pytest.mark.parametrize("name", ["gwosc.hdf5", "gwosc.txt", "gwosc.txt.gz", "gwpy.gwf"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=name):
        read_strain(path, "H1")


@given(rate=st.integers(16, 20_000), offset_s=st.floats(0, 1))
def test_any_rate_is_recovered_from_rounded_times(tmp_path_factory, rate, offset_s):
    path = tmp_path_factory.getbasetemp() / "rate.txt"
    np.savetxt(path, np.column_stack([START + offset_s + np.arange(4096) / rate, SAMPLES]), fmt="%.6f %g")
    strain = read_strain(path, "K1")
    assert strain.rate_hz == rate
    assert strain.start_gps - START == pytest.approx(offset_s, abs=1e-6)


def test_a_missing_row_is_refused(tmp_path):
    rows = np.column_stack([START + np.arange(4096) / 2048, SAMPLES])
    np.savetxt(tmp_path / "gap.txt", np.delete(rows, 2000, axis=0))
    with pytest.raises(InputError, match="not evenly spaced"):
        read_strain(tmp_path / "gap.txt", "H1")


def test_one_file_for_a_network(tmp_path):
    with h5py.File(tmp_path / "network.h5", "w") as file:
        file.attrs["synthetic"] = True
        for sign, detector in ((1, "H1"), (-1, "L1")):
            file[f"{detector}:STRAIN"] = sign * SAMPLES
            file[f"{detector}:STRAIN"].attrs.update(start_time=START, delta_t=1 / 1000)
    strain = read_strain(tmp_path / "network.h5", "L1")
    np.testing.assert_array_equal(strain.samples, -SAMPLES)
    assert (strain.rate_hz, strain.synthetic) == (1000, True)


def test_hdf5_and_text_need_no_slow_import(tmp_path):
    files = [str(WRITERS[name](tmp_path / name)) for name in ("gwosc.hdf5", "gwosc.txt")]
    script = (
        "import sys; import wavesmith.detector_files.psd, wavesmith.detector_files.gwosc_download as d\n"
        f"for file in {files}: d.read_strain(file, 'H1')\n"
        "print(sorted({'gwpy', 'scipy', 'astropy', 'lal', 'requests'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_real_files_agree_with_gwpy_and_each_other(data):
    from gwpy.timeseries import TimeSeries

    stem = data / "events/GW150914/H-H1_LOSC_4_V2-1126259446-32"
    for path, reference in [
        (stem.with_suffix(".hdf5"), TimeSeries.read(stem.with_suffix(".gwf"), "H1:LOSC-STRAIN")),
        (stem.with_suffix(".gwf"), TimeSeries.read(stem.with_suffix(".hdf5"), format="hdf5.gwosc")),
        (data / "events/GW190521/H1_strain.hdf5", TimeSeries.read(data / "events/GW190521/H1_strain.hdf5")),
    ]:
        strain = read_strain(path, "H1")
        np.testing.assert_array_equal(strain.samples, reference.value)
        assert (strain.start_gps, strain.rate_hz) == (reference.t0.value, 4096)


def test_real_text(data):
    path = next((data / "formats/gwosc-text").iterdir())
    strain = read_strain(path, "V1")
    with gzip.open(path, "rt") as lines:
        assert strain.samples.tolist() == [float(line) for line in lines if line[0] != "#"]
    assert (strain.start_gps, strain.rate_hz) == (1267963136, 4096)
