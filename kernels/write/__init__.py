"""Drawing, copying and interpolating rows."""
