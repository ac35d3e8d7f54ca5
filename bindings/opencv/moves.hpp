// Says each of OpenCV's layers as a Weft operator.
#ifndef WEFT_OPENCV_MOVES_HPP
#define WEFT_OPENCV_MOVES_HPP

#include <opencv2/dnn/all_layers.hpp>
#include <optional>
#include <weft/weft.h>

namespace weft {

// An operator on a dense tensor, whose elements are unsigned integers of the right width.
struct Move {
  weft_op op{};
  weft_tensor source{};
  uint64_t fill = 0; // starts with the bytes of a constant pad's element
};

bool operator==(const Move &a, const Move &b);

using Inputs = std::vector<cv::Mat>;
using Params = cv::dnn::LayerParams;

[[noreturn]] void refuse(const std::string &layer, const std::string &message);

// The move of one run. There is none for inputs that Weft cannot take or would answer differently.
// Arguments that make no sense are refused.
std::optional<Move> move_of(const cv::dnn::TransposeLayer &layer, const Params &params,
                            const Inputs &inputs);
std::optional<Move> move_of(const cv::dnn::DepthToSpaceLayer &layer, const Params &params,
                            const Inputs &inputs);
std::optional<Move> move_of(const cv::dnn::SpaceToDepthLayer &layer, const Params &params,
                            const Inputs &inputs);
std::optional<Move> move_of(const cv::dnn::Tile2Layer &layer, const Params &params,
                            const Inputs &inputs);
std::optional<Move> move_of(const cv::dnn::Pad2Layer &layer, const Params &params,
                            const Inputs &inputs);

} // namespace weft

#endif
