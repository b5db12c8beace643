foreach name : ['cuts_probe', 'decode_probe', 'lines_test', 'reader_test', 'round_trip_test']
  test_programs += executable(name, name + '.c', dependencies: [check_dep, io_dep],
                              build_by_default: false)
endforeach
