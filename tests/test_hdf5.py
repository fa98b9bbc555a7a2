import h5py
import numpy as np
import pytest

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.hdf5 import open_hdf5, read_real


def external_link(group, other):
    group["data"] = h5py.ExternalLink(str(other), "values")


def virtual_dataset(group, other):
    layout = h5py.VirtualLayout((3,), float)
    layout[:] = h5py.VirtualSource(str(other), "values", (3,))
    group.create_virtual_dataset("data", layout)


def external_storage(group, other):
    group.create_dataset("data", (3,), float, external=[(str(other), 0, 24)])


@pytest.mark.parametrize("reach", [external_link, virtual_dataset, external_storage])
def test_no_other_file_is_pulled_in(tmp_path, reach):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["values"] = [1.0, 2.0, 3.0]
    with h5py.File(tmp_path / "file.h5", "w") as file:
        reach(file.create_group("deep/down"), tmp_path / "other.h5")
    with (
        pytest.raises(InputError, match="deep/down/data takes its data from another"),
        open_hdf5(tmp_path / "file.h5"),
    ):
        pass


@pytest.mark.parametrize(("datasets", "samples"), [(1, 10**12), (100, 10**7)])
def test_a_small_file_that_claims_much(tmp_path, datasets, samples):
    with h5py.File(tmp_path / "file.h5", "w") as file:
        for index in range(datasets):
            file.create_dataset(str(index), (samples,), float, chunks=(1000,), compression="gzip")
    with pytest.raises(InputError, match="claims to unpack to"), open_hdf5(tmp_path / "file.h5"):
        pass


def test_links_within_the_file_and_other_number_types(tmp_path):
    with h5py.File(tmp_path / "file.h5", "w") as file:
        file["group/values"] = np.array([1, -2, 3], ">i2")
        file["group/loop"] = file["group"]
        file["alias"] = h5py.SoftLink("/group/values")
        file["text"], file["scalar"], file["complex"] = ["a", "b"], 1.0, [1j]
    with open_hdf5(tmp_path / "file.h5") as file:
        assert read_real(file, "alias", 3).tolist() == [1, -2, 3]
        with pytest.raises(InputError, match="3 samples, and the limit is 2"):
            read_real(file, "alias", 2)
        for name in ("text", "scalar", "complex", "group"):
            with pytest.raises(InputError, match="one column of real numbers"):
                read_real(file, name, 3)


@pytest.mark.parametrize("kept", [0, 100, -100])
def test_a_truncated_file(tmp_path, kept):
    path = tmp_path / "file.h5"
    with h5py.File(path, "w") as file:
        file["values"] = np.arange(1000.0)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="not a whole HDF5 file"), open_hdf5(path):
        pass
