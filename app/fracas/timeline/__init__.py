"""Time in a video: spans, gaps, and the shots that a reading found."""
