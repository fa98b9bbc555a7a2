"""The entry point that PyCBC loads last, which is used to put our time-domain waveform back.

On learning an approximant's length, PyCBC replaces its time-domain waveform with a transform of the
frequency-domain one. That lowers `f_lower` until the length has grown by half, which for a model with a
finite window never ends.
"""

from wavesmith.interop.pycbc import end_frequency, time_domain

# isort: split
# This comes second: where PyCBC is not yet imported, it makes PyCBC look for `end_frequency` here.
from pycbc.waveform.waveform import cpu_td

__all__ = ["end_frequency"]

cpu_td["wavesmith"] = time_domain  # in PyCBC 2.12, `add_custom_waveform` would replace it again
