#include "moves.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace weft {
namespace {

using Numbers = std::vector<int64_t>;

bool same(const weft_list &a, const weft_list &b) {
  return a.count == b.count && std::equal(a.at, a.at + WEFT_MAX_RANK, b.at);
}

// A list that is too long keeps its count, which planning refuses.
template <class List> weft_list list_of(const List &numbers) {
  weft_list list{static_cast<int>(numbers.size()), {}};
  std::copy_n(numbers.begin(), std::min(list.count, WEFT_MAX_RANK), list.at);
  return list;
}

// An input's numbers, or none if it is left out.
Numbers numbers_of(const Inputs &inputs, size_t index) {
  if (index >= inputs.size() || inputs[index].empty()) return {};
  cv::Mat wide;
  inputs[index].convertTo(wide, CV_64S);
  return {wide.ptr<int64_t>(), wide.ptr<int64_t>() + wide.total()};
}

std::optional<Move> start(weft_op_kind kind, const Inputs &inputs) {
  static const std::map<size_t, weft_dtype> by_width{
      {1, WEFT_U8}, {2, WEFT_U16}, {4, WEFT_U32}, {8, WEFT_U64}};
  if (inputs.empty() || inputs[0].empty() || !inputs[0].isContinuous()) return {};
  const auto dtype = by_width.find(inputs[0].elemSize());
  const cv::MatShape shape = inputs[0].shape();
  if (dtype == by_width.end() || shape.layout == cv::DATA_LAYOUT_BLOCK) return {};
  Move move;
  move.op.kind = kind;
  move.source.dtype = dtype->second;
  move.source.shape = list_of(shape);
  return move;
}

std::optional<Move> blocks(weft_op_kind kind, const Params &params, const Inputs &inputs) {
  auto move = start(kind, inputs);
  if (move) move->op.block = params.get<int>("blocksize");
  return move;
}

// The amounts of a pad, as ONNX lists them for its axes: all those before, then all those after.
Numbers amounts_of(const Params &params, const Inputs &inputs) {
  if (inputs.size() > 1) return numbers_of(inputs, 1);
  const std::vector<int> pairs = params.getVector<int>("paddings");
  Numbers amounts(pairs.size());
  for (size_t k = 0; k < pairs.size(); k++) amounts[k / 2 + k % 2 * (pairs.size() / 2)] = pairs[k];
  return amounts;
}

bool set_amounts(weft_op &op, int rank, const Numbers &amounts, Numbers axes) {
  if (axes.empty()) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (amounts.size() != 2 * axes.size()) return false;
  op.before.count = op.after.count = rank;
  std::vector<bool> seen(rank);
  for (size_t k = 0; k < axes.size(); k++) {
    const int64_t axis = axes[k] < 0 ? axes[k] + rank : axes[k];
    if (axis < 0 || axis >= rank || seen[axis]) return false;
    seen[axis] = true;
    op.before.at[axis] = amounts[k];
    op.after.at[axis] = amounts[k + axes.size()];
  }
  return true;
}

bool set_fill(Move &move, const Params &params, const Inputs &inputs) {
  const cv::Mat value =
      inputs.size() > 2 ? inputs[2] : cv::Mat(1, 1, CV_32F, params.get<float>("value", 0));
  if (value.empty()) return true;
  if (value.total() != 1 || value.channels() != inputs[0].channels()) return false;
  cv::Mat stored;
  value.convertTo(stored, inputs[0].type());
  std::memcpy(&move.fill, stored.data, stored.elemSize());
  return true;
}

} // namespace

void refuse(const std::string &layer, const std::string &message) {
  CV_Error(cv::Error::StsBadArg, "Weft: layer " + layer + ": " + message);
}

bool operator==(const Move &a, const Move &b) {
  return a.source.dtype == b.source.dtype && same(a.source.shape, b.source.shape) &&
         a.op.kind == b.op.kind && same(a.op.perm, b.op.perm) && a.op.block == b.op.block &&
         a.op.mode == b.op.mode && same(a.op.repeats, b.op.repeats) &&
         same(a.op.before, b.op.before) && same(a.op.after, b.op.after) &&
         a.op.border == b.op.border && a.fill == b.fill;
}

// The layer's own `perm` counts, since OpenCV's fusions may change it.
std::optional<Move> move_of(const cv::dnn::TransposeLayer &layer, const Params & /*params*/,
                            const Inputs &inputs) {
  auto move = start(WEFT_PERMUTE, inputs);
  if (!move) return {};
  Numbers reversed(move->source.shape.count);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  move->op.perm = layer.perm.empty() ? list_of(reversed) : list_of(layer.perm);
  for (int64_t &axis : move->op.perm.at) axis += axis < 0 ? move->source.shape.count : 0;
  return move;
}

std::optional<Move> move_of(const cv::dnn::DepthToSpaceLayer & /*layer*/, const Params &params,
                            const Inputs &inputs) {
  auto move = blocks(WEFT_DEPTH_TO_SPACE, params, inputs);
  if (move && params.get<std::string>("mode", "DCR") == "CRD") move->op.mode = WEFT_CRD;
  return move;
}

std::optional<Move> move_of(const cv::dnn::SpaceToDepthLayer & /*layer*/, const Params &params,
                            const Inputs &inputs) {
  if (params.get<std::string>("mode", "DCR") != "DCR") return {};
  return blocks(WEFT_SPACE_TO_DEPTH, params, inputs);
}

std::optional<Move> move_of(const cv::dnn::Tile2Layer & /*layer*/, const Params & /*params*/,
                            const Inputs &inputs) {
  auto move = start(WEFT_TILE, inputs);
  if (!move || inputs.size() != 2) return {};
  move->op.repeats = list_of(numbers_of(inputs, 1));
  return move;
}

std::optional<Move> move_of(const cv::dnn::Pad2Layer & /*layer*/, const Params &params,
                            const Inputs &inputs) {
  static const std::map<std::string, weft_border> borders{{"constant", WEFT_CONSTANT},
                                                          {"edge", WEFT_EDGE},
                                                          {"reflect", WEFT_REFLECT},
                                                          {"wrap", WEFT_WRAP}};
  auto move = start(WEFT_PAD, inputs);
  const auto border = borders.find(params.get<std::string>("mode", "constant"));
  const Numbers amounts = amounts_of(params, inputs);
  if (!move || border == borders.end()) return {};
  if (!set_amounts(move->op, move->source.shape.count, amounts, numbers_of(inputs, 3)))
    refuse(params.name, "it needs two amounts for each of its axes, and no axis twice");
  move->op.border = border->second;
  if (border->second == WEFT_CONSTANT) return set_fill(*move, params, inputs) ? move : std::nullopt;
  // OpenCV folds an axis before it crops it, and Weft after.
  const bool crops = std::any_of(amounts.begin(), amounts.end(), [](int64_t n) { return n < 0; });
  return crops ? std::nullopt : move;
}

} // namespace weft
