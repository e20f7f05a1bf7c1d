evaluation:
  nearest_encoder: facebook/dinov2-small
