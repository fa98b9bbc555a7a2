"""WALDO as Pereira and Sturani published it (arXiv:2210.07299).

`dataset` puts the modes on the paper's grid, `unet` is its U-Net, `training` fits that to reproduce
them, and `detection` flags the waveforms that it reproduces worst.
"""
