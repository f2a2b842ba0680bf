#include "api/batch/model/differences.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "base/quick_text.hpp"

namespace batchite::api::batch {
namespace {

/// The first byte of each packed value, which says what kind of data follows.
enum class Packed : std::uint8_t {
  same,
  absent,
  flag,
  integer,
  text,
  time,
  duration,
  items,
  members,
  unknown,
  textMap,
};

/// The item of the original `list` to compare item `index` with. Past the list's end, that is its
/// last item.
const Value& counterpartOfItem(const Value& list, std::size_t index) {
  static const Value absent;
  const auto items = list.children();
  return items.empty() ? absent : items[std::min(index, items.size() - 1)];
}

class Packer {
 public:
  void pack(const Value& value, const Value& original) {
    if (value.data() == original.data()) return begin(Packed::same);
    std::visit([&](const auto& data) { pack(data, value, original); }, value.data());
  }

  std::string take() { return std::move(bytes_); }

 private:
  void pack(std::monostate, const Value&, const Value&) { begin(Packed::absent); }
  void pack(bool flag, const Value&, const Value&) { scalar(Packed::flag, flag ? 1 : 0); }
  void pack(int integer, const Value&, const Value&) { scalar(Packed::integer, integer); }
  void pack(Time time, const Value&, const Value&) {
    scalar(Packed::time, time.time_since_epoch().count());
  }
  void pack(Duration duration, const Value&, const Value&) {
    scalar(Packed::duration, duration.count());
  }
  void pack(const std::vector<Value::Unknown>& unknown, const Value&, const Value&) {
    pairs(Packed::unknown, unknown);
  }
  void pack(const NameValues& map, const Value&, const Value&) { pairs(Packed::textMap, map); }

  void pack(const std::string& whole, const Value&, const Value& original) {
    std::string_view own = whole;
    std::string_view other = original.text();
    const std::size_t start = std::ranges::mismatch(own, other).in1 - own.begin();
    own.remove_prefix(start);
    other.remove_prefix(start);
    const std::size_t end =
        std::mismatch(own.rbegin(), own.rend(), other.rbegin(), other.rend()).first - own.rbegin();
    own.remove_suffix(end);
    begin(Packed::text);
    number(start);
    number(end);
    text(own);
  }

  void pack(const Value::Children& children, const Value& value, const Value& original) {
    const bool areItems = !children.empty() && children.front().field() == value.field();
    begin(areItems ? Packed::items : Packed::members);
    number(children.size());
    for (std::size_t index = 0; const Value& child : children) {
      if (areItems) {
        pack(child, counterpartOfItem(original, index++));
        continue;
      }
      // Store the field's position in the model, from 1. A 0 marks the unknown members.
      number(child.field() != nullptr ? child.field() - value.field()->members.data() + 1 : 0);
      pack(child, original[child.name()]);
    }
  }

  void begin(Packed kind) { bytes_ += static_cast<char>(kind); }

  /// Seven bits at a time, with the eighth set if more follow.
  void number(std::uint64_t bits) {
    for (; bits >= 0x80U; bits >>= 7U) bytes_ += static_cast<char>(bits | 0x80U);
    bytes_ += static_cast<char>(bits);
  }

  void text(std::string_view bytes) {
    number(bytes.size());
    bytes_ += bytes;
  }

  void scalar(Packed kind, std::int64_t bits) {
    begin(kind);
    number(static_cast<std::uint64_t>(bits));
  }

  void pairs(Packed kind, const auto& list) {
    begin(kind);
    number(list.size());
    for (const auto& [name, content] : list) {
      text(name);
      text(content);
    }
  }

  std::string bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  /// `field` is null for an object's unknown members.
  Value::Data unpack(const Field* field, const Value& original) {
    switch (static_cast<Packed>(number())) {
      case Packed::same: return original.data();
      case Packed::absent: break;
      case Packed::flag: return number() != 0;
      case Packed::integer: return static_cast<int>(number());
      case Packed::text: return editedText(original.text());
      case Packed::time: return Time(Duration(static_cast<std::int64_t>(number())));
      case Packed::duration: return Duration(static_cast<std::int64_t>(number()));
      case Packed::items: return items(*field, original);
      case Packed::members: return members(*field, original);
      case Packed::unknown: return pairs<Value::Unknown>();
      case Packed::textMap: return pairs<NameValue>();
    }
    return {};
  }

 private:
  std::string editedText(std::string_view original) {
    const std::size_t start = number();
    const std::size_t end = number();
    return concatenate({original.substr(0, start), text(), original.substr(original.size() - end)});
  }

  Value::Children items(const Field& list, const Value& original) {
    Value::Children read(number());
    for (std::size_t index = 0; Value& item : read) {
      item = Value(list, unpack(&list, counterpartOfItem(original, index++)));
    }
    return read;
  }

  Value::Children members(const Field& object, const Value& original) {
    Value::Children read(number());
    for (Value& member : read) {
      if (const std::size_t place = number(); place != 0) {
        const Field& field = object.members[place - 1];
        member = Value(field, unpack(&field, original[field.name]));
      } else {
        member = Value(std::get<std::vector<Value::Unknown>>(unpack(nullptr, original[""])));
      }
    }
    return read;
  }

  template <class Pair>
  std::vector<Pair> pairs() {
    std::vector<Pair> read(number());
    for (auto& [name, content] : read) {
      name = text();
      content = text();
    }
    return read;
  }

  std::uint64_t number() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.at(0));
      rest_.remove_prefix(1);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80U) return bits;
    }
  }

  std::string_view text() {
    const std::size_t size = number();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
};

}  // namespace

std::string packDifferences(const Value& value, const Value& original) {
  Packer packer;
  packer.pack(value, original);
  return packer.take();
}

Value unpackDifferences(std::string_view packed, const Value& original) {
  return {*original.field(), Unpacker(packed).unpack(original.field(), original)};
}

}  // namespace batchite::api::batch
