#include "scheduler/autoscale/parser.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "scheduler/autoscale/lexer.hpp"

namespace batchite::autoscale {
namespace {

/// Greater binds tighter; 0 for a token that is no binary operator.
int precedenceOf(const Token& token) {
  const std::string_view text = token.text;
  if (text == "||") return 1;
  if (text == "&&") return 2;
  if (text.starts_with('<') || text.starts_with('>') || text == "==" || text == "!=") return 3;
  if (text == "+" || text == "-") return 4;
  return text == "*" || text == "/" ? 5 : 0;
}

void checkNesting(int depth, Position at) {
  if (depth <= maxNesting) return;
  fail(ErrorKind::syntax, at, fmt::format("The formula nests more than {} deep", maxNesting));
}

void adopt(Expression& parent, Expression operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  checkNesting(parent.height, parent.at);
  parent.operands.push_back(std::move(operand));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokenize(text)) {}

  Program program() {
    Program result;
    while (peek().kind != Token::Kind::end) {
      if (accept(";")) continue;
      if (result.size() == maxStatements) {
        fail(ErrorKind::tooLong, peek().at,
             fmt::format("The formula has more than {} statements", maxStatements));
      }
      result.push_back(statement());
      if (peek().kind != Token::Kind::end) expect(";");
    }
    return result;
  }

 private:
  using Kind = Expression::Kind;

  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }
  const Token& take() { return tokens_[next_++]; }

  bool accept(std::string_view symbol) {
    const bool found = peek().text == symbol;
    if (found) ++next_;
    return found;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) unexpected(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string found = peek().kind == Token::Kind::end ? "the end of the formula"
                                                              : fmt::format("'{}'", peek().text);
    fail(ErrorKind::syntax, peek().at, fmt::format("Expected {} but found {}", wanted, found));
  }

  Statement statement() {
    Statement result{.at = peek().at};
    if (peek().kind == Token::Kind::name && tokens_[next_ + 1].text == "=") {
      result.variable = take().text;
      expect("=");
    }
    result.value = expression(0);
    return result;
  }

  Expression expression(int depth) {
    Expression condition = binary(1, depth);
    if (peek().text != "?") return condition;
    Expression result{.kind = Kind::conditional, .at = take().at};
    adopt(result, std::move(condition));
    adopt(result, expression(depth + 1));
    expect(":");
    adopt(result, expression(depth + 1));
    return result;
  }

  Expression binary(int leastPrecedence, int depth) {
    Expression left = unary(depth);
    while (precedenceOf(peek()) >= leastPrecedence) {
      const int precedence = precedenceOf(peek());
      Expression chain{.kind = Kind::chain, .at = peek().at};
      adopt(chain, std::move(left));
      while (precedenceOf(peek()) == precedence) {
        const Token& token = take();
        chain.operators.push_back({token.text, token.at});
        adopt(chain, binary(precedence + 1, depth));
      }
      left = std::move(chain);
    }
    return left;
  }

  Expression unary(int depth) {
    checkNesting(depth, peek().at);
    if (peek().text != "-" && peek().text != "!") return postfix(depth);
    const Token& token = take();
    Expression result{.kind = Kind::unary, .at = token.at, .operators = {{token.text, token.at}}};
    adopt(result, unary(depth + 1));
    return result;
  }

  Expression postfix(int depth) {
    Expression object = primary(depth);
    while (accept(".")) {
      if (peek().kind != Token::Kind::name) unexpected("a name");
      Expression member = named(Kind::member, Kind::method);
      adopt(member, std::move(object));
      if (member.kind == Kind::method) arguments(member, depth);
      object = std::move(member);
    }
    return object;
  }

  Expression primary(int depth) {
    const Token& token = peek();
    if (token.kind == Token::Kind::number) {
      return {.kind = Kind::number, .at = take().at, .number = token.number};
    }
    if (token.kind == Token::Kind::string) {
      const std::string_view text = token.text.substr(1, token.text.size() - 2);
      return {.kind = Kind::string, .at = take().at, .text = std::string(text)};
    }
    if (token.kind == Token::Kind::name) {
      Expression result = named(Kind::name, Kind::call);
      if (result.kind == Kind::call) arguments(result, depth);
      return result;
    }
    if (!accept("(")) unexpected("a value");
    Expression inner = expression(depth + 1);
    expect(")");
    return inner;
  }

  Expression named(Kind bare, Kind called) {
    const Token& name = take();
    return {.kind = peek().text == "(" ? called : bare,
            .at = name.at,
            .parenthesis = peek().at,
            .text = std::string(name.text)};
  }

  void arguments(Expression& call, int depth) {
    expect("(");
    if (accept(")")) return;
    adopt(call, expression(depth + 1));
    while (accept(",")) adopt(call, expression(depth + 1));
    expect(")");
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace

Program parse(std::string_view text) {
  return Parser(text).program();
}

}  // namespace batchite::autoscale
