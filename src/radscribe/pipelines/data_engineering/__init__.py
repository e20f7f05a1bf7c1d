"""From a corpus folder to the study table and the image stores."""
