# Asked for as static, pkg-config's libpng would bring in a static libm too, so each library is
# found by name and only the headers come from pkg-config.
codec_deps = [dependency('libpng'), dependency('libjpeg'), dependency('zlib')]
tiff_dep = dependency('libtiff-4', version: '>=4.1', required: get_option('tiff'))
have_tiff = tiff_dep.found()
if get_option('static_codecs')
  static_deps = []
  foreach codec : codec_deps
    static_deps += codec.partial_dependency(compile_args: true, includes: true)
  endforeach
  if have_tiff
    static_tiff = cc.find_library('tiff', static: true, required: get_option('tiff'))
    have_tiff = static_tiff.found()
  endif
  if have_tiff
    static_deps += [tiff_dep.partial_dependency(compile_args: true, includes: true), static_tiff]
    # The codecs that libtiff may have been built with, less those that tiff/library.c leaves out.
    foreach name : ['deflate', 'zstd', 'lzma']
      static_deps += cc.find_library(name, static: true, required: false)
    endforeach
  endif
  foreach name : ['png16', 'jpeg', 'z']
    static_deps += cc.find_library(name, static: true)
  endforeach
  codec_deps = static_deps
else
  codec_deps += tiff_dep
endif

io_dep = declare_dependency(
  compile_args: '-DHAVE_TIFF=@0@'.format(have_tiff.to_int()),
  dependencies: [base_dep, codec_deps],
  link_with: static_library(
    'io',
    # Bytes to frames and back
    'decode.c', 'encode.c', 'exif.c', 'format.c', 'gap.c', 'mask.c', 'raster.c', 'reader.c',
    'source.c', 'video_advice.c',
    # Text
    'text/calibration.c', 'text/delimited.c', 'text/homography.c', 'text/keypoints.c',
    'text/lines.c', 'text/path_list.c', 'text/points.c', 'text/table.c',
    'text/table_rows.c',
    # Pictures, fields and clouds
    'bmp.c', 'flo.c', 'jpeg/codec.c', 'jpeg/demux.c', 'npy.c', 'ply.c', 'png/deflate.c', 'png/kitti.c',
    'png/read.c', 'png/write.c', 'pnm.c', 'tiff/write.c', 'y4m/demux.c', 'y4m/frames.c',
    have_tiff ? ['tiff/decode.c', 'tiff/demux.c', 'tiff/library.c', 'tiff/samples.c', 'tiff/stack.c']
              : 'tiff/absent.c',
    c_args: '-DTIFF_IS_STATIC=@0@'.format(get_option('static_codecs').to_int()),
    dependencies: [base_dep, codec_deps],
  ),
)
