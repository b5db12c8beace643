device_tools += {'cv-features': files('../cv-features.c')}
