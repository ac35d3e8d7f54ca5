// Runs the DepthToSpace, SpaceToDepth, Tile, Pad and Transpose layers of OpenCV 5's dnn on Weft.
#ifndef WEFT_OPENCV_HPP
#define WEFT_OPENCV_HPP

#include <string>

#pragma GCC visibility push(default)
namespace weft {

// Networks that are read after this use Weft. `libraries` holds paths of libraries from
// `weft build`, separated by colons, and takes the place of those from an earlier call. If one
// cannot be loaded, this throws cv::Exception and changes nothing. Any thread may call it.
void register_layers(const std::string &libraries = "");

// Networks that are read after this use OpenCV's own layers. Earlier ones keep Weft's.
void unregister_layers();

} // namespace weft
#pragma GCC visibility pop

#endif
