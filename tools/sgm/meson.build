device_tools += {'cv-sgm': files('../cv-sgm.c', 'maps.c', 'range.c', 'stereo.c')}
