"""The four architectures of Luna et al., arXiv:2404.01395."""
