"""Talking to peers that clients name, who may be slow, wrong or hostile."""
