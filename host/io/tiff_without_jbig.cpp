// Replaces the JBIG codec of a static libtiff, so that JBIG-KIT, which is under the GPL, is not
// linked. A JBIG-compressed file then fails to open.

#include <tiffio.h>

// NOLINTNEXTLINE(readability-identifier-naming): the name is libtiff's.
extern "C" int TIFFInitJBIG(TIFF* /*file*/, int /*scheme*/) { return 0; }
