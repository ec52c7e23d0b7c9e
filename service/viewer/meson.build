service_sources += files('routes.c')

if not get_option('viewer')
  service_sources += files('absent.c')
  subdir_done()
endif

if not (find_program('node', version: '>=26', required: false).found() and
        find_program('npm', required: false).found())
  error('The viewer needs Node.js 26 or later and npm. Install them, or set -Dviewer=false.')
endif

npm_run = find_program('npm-run')
page = meson.current_source_dir() / 'page'

service_sources += custom_target('viewer',
  output: 'bundle.c',
  command: [npm_run, page, meson.current_build_dir() / 'page', '--omit=dev', 'bundle', '../bundle.c'],
  depend_files: files(
    'page/bundle.js', 'page/package-lock.json', 'page/package.json', 'page/tsconfig.json',
    'page/src/Folder.tsx', 'page/src/Hdf5.tsx', 'page/src/Overview.tsx', 'page/src/Records.tsx',
    'page/src/Requests.tsx', 'page/src/api.ts', 'page/src/icon.svg', 'page/src/main.tsx',
    'page/src/parts.tsx', 'page/src/place.ts', 'page/src/selection.ts', 'page/src/snippets.ts',
    'page/src/style.css',
  ),
)

run_target('viewer-check',
  command: [npm_run, page, meson.current_build_dir() / 'check', '--include=dev', 'check'],
)
