device_tools += {'cv-features': files('../cv-features.c', 'extractor.c', 'keypoint_text.c')}
