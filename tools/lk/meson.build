device_tools += {'cv-lk': files('../cv-lk.c', 'roster.c', 'tables.c', 'tracker.c')}
