"""2-D acoustic full waveform inversion, written on the public task API. `command` is the way in."""
