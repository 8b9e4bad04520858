"""The Network tab: a diagram that is also the editor of the layers."""
