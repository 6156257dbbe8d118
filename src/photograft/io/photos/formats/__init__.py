"""The decoders of formats that need more than one call to libvips."""
