device_tools += {'cv-match': files('../cv-match.c', 'matcher.c', 'matching.c', 'outputs.c', 'verify.c')}
