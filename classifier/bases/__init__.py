"""Pretrained bases on this computer: their files, and the features that they give."""
