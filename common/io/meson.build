# Asked for as static, pkg-config's libpng would bring in a static libm too, so each library is
# found by name and only the headers come from pkg-config.
codec_deps = [dependency('libpng'), dependency('libjpeg')]
if get_option('static_codecs')
  static_deps = []
  foreach codec : codec_deps
    static_deps += codec.partial_dependency(compile_args: true, includes: true)
  endforeach
  foreach name : ['png16', 'jpeg', 'z']
    static_deps += cc.find_library(name, static: true)
  endforeach
  codec_deps = static_deps
endif

io_dep = declare_dependency(
  dependencies: [base_dep, codec_deps],
  link_with: static_library(
    'io',
    'calibration.c', 'decode.c', 'encode.c', 'exif.c', 'flo.c', 'format.c', 'jpeg.c', 'jpeg_cut.c',
    'keypoints.c', 'kitti.c', 'lines.c', 'npy.c', 'ply.c', 'png.c', 'pnm.c', 'points.c', 'raster.c',
    'reader.c', 'sheet.c', 'source.c', 'table.c', 'y4m.c',
    dependencies: [base_dep, codec_deps],
  ),
)
