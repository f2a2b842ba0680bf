#include "api/batch/filter.hpp"

#include <algorithm>
#include <compare>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace batchite::api::batch {
namespace {

using Operator = Filter::Operator;
using Term = Filter::Term;

constexpr int maxFilterDepth = 32;

bool allows(FilterKind kind, Operator op) {
  switch (kind) {
    case FilterKind::id: return true;
    case FilterKind::orderedId: return op != Operator::ne;
    case FilterKind::prefixOnly: return op == Operator::startsWith;
    case FilterKind::exactWord: return op == Operator::eq;
    case FilterKind::word:
    case FilterKind::flag: return op == Operator::eq || op == Operator::ne;
    default: return op != Operator::startsWith;
  }
}

class FilterParser {
 public:
  FilterParser(std::string_view text, const std::vector<FilterProperty>& properties)
      : text_(text), properties_(properties) {}

  Term parse() {
    Term filter = parseAny(0);
    skipSpaces();
    if (at_ < text_.size()) fail("'and', 'or' or the end");
    return filter;
  }

 private:
  Term parseAny(int depth) {
    if (depth > maxFilterDepth) {
      throw std::invalid_argument(
          fmt::format("The filter is nested more than {} levels deep", maxFilterDepth));
    }
    Term any{.op = Operator::any};
    do {
      Term& all = any.terms.emplace_back();
      do {
        all.terms.push_back(parseTerm(depth));
      } while (acceptWord("and"));
    } while (acceptWord("or"));
    return any;
  }

  Term parseTerm(int depth) {
    Term term;
    if (accept('(')) {
      term = parseAny(depth + 1);
      expect(')');
      return term;
    }
    if (acceptWord("startswith")) {
      expect('(');
      term = {.op = Operator::startsWith, .property = parseProperty()};
      expect(',');
      term.literal = parseString();
      expect(')');
    } else {
      term.property = parseProperty();
      term.op = parseComparison();
      parseLiteral(term);
    }
    const FilterProperty& property = properties_[term.property];
    if (!allows(property.kind, term.op)) {
      throw std::invalid_argument(
          fmt::format("That operator is not supported on the property '{}'", property.name));
    }
    return term;
  }

  std::size_t parseProperty() {
    const std::string_view name = peekWord();
    if (name.empty()) fail("a property");
    const auto found = std::ranges::find(properties_, name, &FilterProperty::name);
    if (found == properties_.end()) {
      throw std::invalid_argument(fmt::format("This list cannot be filtered by '{}'", name));
    }
    at_ += name.size();
    return found - properties_.begin();
  }

  Operator parseComparison() {
    using enum Operator;
    for (const auto& [word, op] :
         {std::pair{"eq", eq}, {"ne", ne}, {"gt", gt}, {"ge", ge}, {"lt", lt}, {"le", le}}) {
      if (acceptWord(word)) return op;
    }
    fail("eq, ne, gt, ge, lt or le");
  }

  void parseLiteral(Term& term) {
    const FilterKind kind = properties_[term.property].kind;
    if (kind == FilterKind::flag) {
      term.literal = acceptWord("true");
      if (!std::get<bool>(term.literal) && !acceptWord("false")) fail("true or false");
    } else if (kind == FilterKind::number) {
      const std::string_view digits = peekWord();
      const auto number = parseNumber<int>(digits);
      if (!number) fail("an integer");
      at_ += digits.size();
      term.literal = *number;
    } else if (kind == FilterKind::time) {
      if (!acceptWord("datetime") && !acceptWord("datetimeoffset")) fail("DateTime'...'");
      const std::string text = parseString();
      auto time = parseTime(text);
      if (!time) time = parseHttpDate(text);
      if (!time) throw std::invalid_argument(fmt::format("'{}' is not a date and time", text));
      term.literal = *time;
    } else {
      term.literal = parseString();
    }
  }

  std::string parseString() {
    expect('\'');
    std::string text;
    for (;;) {
      const auto quote = text_.find('\'', at_);
      if (quote == std::string_view::npos) fail("a closing quote");
      text += text_.substr(at_, quote - at_);
      at_ = quote + 1;
      if (!text_.substr(at_).starts_with('\'')) return text;
      text += text_[at_++];
    }
  }

  void skipSpaces() { at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size()); }

  std::string_view peekWord() {
    skipSpaces();
    const std::string_view rest = text_.substr(at_);
    return rest.substr(0, rest.find_first_of(" \t(),'"));
  }

  bool acceptWord(std::string_view word) {
    if (!equalNoCase(peekWord(), word)) return false;
    at_ += word.size();
    return true;
  }

  bool accept(char symbol) {
    skipSpaces();
    if (!text_.substr(at_).starts_with(symbol)) return false;
    ++at_;
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail(symbol == '\'' ? "text in single quotes" : std::string(1, symbol));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw std::invalid_argument(
        fmt::format("Syntax error at position {}: expected {}", at_, expected));
  }

  std::string_view text_;
  const std::vector<FilterProperty>& properties_;
  std::size_t at_ = 0;
};

std::strong_ordering compareWith(const FilterValue& value, const Term& term) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    const auto& literal = std::get<std::string>(term.literal);
    if (equalNoCase(*text, literal)) return std::strong_ordering::equal;
    return LessNoCase()(*text, literal) ? std::strong_ordering::less
                                        : std::strong_ordering::greater;
  }
  if (const auto* flag = std::get_if<bool>(&value)) return *flag <=> std::get<bool>(term.literal);
  if (const auto* number = std::get_if<int>(&value)) return *number <=> std::get<int>(term.literal);
  return std::get<Time>(value) <=> std::get<Time>(term.literal);
}

bool holds(const Term& term, const Filter::Reader& read) {
  const auto inner = [&](const Term& part) { return holds(part, read); };
  if (term.op == Operator::all) return std::ranges::all_of(term.terms, inner);
  if (term.op == Operator::any) return std::ranges::any_of(term.terms, inner);

  const FilterValue value = read(term.property);
  if (std::holds_alternative<std::monostate>(value)) return false;
  if (term.op == Operator::startsWith) {
    return startsWithNoCase(std::get<std::string_view>(value), std::get<std::string>(term.literal));
  }
  const std::strong_ordering order = compareWith(value, term);
  switch (term.op) {
    case Operator::eq: return std::is_eq(order);
    case Operator::ne: return std::is_neq(order);
    case Operator::gt: return std::is_gt(order);
    case Operator::ge: return std::is_gteq(order);
    case Operator::lt: return std::is_lt(order);
    default: return std::is_lteq(order);
  }
}

}  // namespace

Filter::Filter(std::string_view text, const std::vector<FilterProperty>& properties)
    : root_(FilterParser(text, properties).parse()) {}

bool Filter::matches(const Reader& read) const {
  return holds(root_, read);
}

}  // namespace batchite::api::batch
