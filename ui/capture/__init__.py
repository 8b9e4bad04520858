"""The webcam and the drawing pad in a page: recording classes, and live prediction."""
