device_tools += {'cv-match': files('../cv-match.c', 'matcher.c', 'outputs.c', 'verify.c')}
