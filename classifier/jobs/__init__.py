"""The queue, and the workers that it gives runs to."""
