"""From the stream of a video to its measurements: all that needs the video, and all that is slow."""
