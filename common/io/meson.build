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
    # The codecs that libtiff may have been built with, less those that tiff_library.c leaves out.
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
    'decode.c', 'encode.c', 'format.c', 'gap.c', 'raster.c', 'reader.c', 'source.c', 'upright.c',
    'video_advice.c',
    # Text
    'text/calibration.c', 'text/delimited.c', 'text/homography.c', 'text/keypoints.c',
    'text/lines.c', 'text/path_list.c', 'text/points.c', 'text/table.c',
    'text/table_rows.c',
    # Pictures, fields and clouds
    'bmp_cut.c', 'bmp_decode.c', 'bmp_writer.c', 'deflate.c', 'exif.c', 'flo.c', 'jpeg.c',
    'jpeg_cut.c', 'kitti.c', 'npy.c', 'ply.c', 'png.c', 'png_writer.c', 'pnm.c', 'tiff_cut.c',
    'tiff_file.c', 'tiff_pages.c', 'tiff_writer.c', 'y4m.c', 'y4m_writer.c',
    have_tiff ? ['tiff_decode.c', 'tiff_library.c', 'tiff_samples.c'] : 'tiff_absent.c',
    c_args: '-DTIFF_IS_STATIC=@0@'.format(get_option('static_codecs').to_int()),
    dependencies: [base_dep, codec_deps],
  ),
)
