device_tools += {'cv-sgm': files('../cv-sgm.c', 'range.c', 'stereo.c')}
