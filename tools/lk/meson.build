device_tools += {'cv-lk': files('../cv-lk.c')}
