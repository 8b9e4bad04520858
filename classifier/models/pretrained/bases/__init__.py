"""The pretrained bases: their descriptions, their files, and the features that they give."""
