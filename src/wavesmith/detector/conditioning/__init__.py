"""From strain in time to a `Network`. `pipeline` is the way in.

It cuts `segments`, takes each PSD from `detector_noise`, and closes gaps by `inpainting`. `transients` finds
glitches by their `excess_power`, to be inpainted too; `crossings` deals with a signal that meets such a hole.
"""
