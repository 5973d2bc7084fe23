"""Opening a file, and its tracks, boxes, packets and clocks."""
