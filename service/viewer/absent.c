/* Takes the bundle's place in a build without the viewer. */
#include "viewer/viewer.h"

const viewer_bundle viewer_files = {};
