"""Finding photos by a sketch (Eitz et al., Photosketcher, 2011, section 4)."""
