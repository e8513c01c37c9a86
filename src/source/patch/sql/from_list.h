#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "patch/sql/editor.h"

// Moves the relations of one FROM: into another order, or into a derived table.

namespace afterglow::source {

/// Writes the relations of FROM in this order. Throws Refusal if that could change the rows.
void reorder_from(SqlEditor& editor, const std::vector<int>& order);

/// `SELECT *` lists the columns of FROM, in its order. This names each relation's instead.
void spell_out_stars(SqlEditor& editor);

/// A new query below a SELECT, which takes over some of its expressions.
class PartialAggregation {
 public:
  virtual ~PartialAggregation() = default;

  /// Whether it has all the columns that the tokens use.
  virtual bool can_compute(Range range) const = 0;
  /// Adds a total, and returns how the outer SELECT names it.
  virtual std::string add_total(const std::string& value, const std::string& wanted_name) = 0;
  /// Gives an expression new text, which uses none of the columns that went in.
  virtual void rewrite(Range range, const std::string& text) = 0;
};

/// Some relations of one SELECT as a derived table, which takes their terms with it.
class DerivedTable final : public PartialAggregation {
 public:
  DerivedTable(SqlEditor& editor, std::set<int> items, const std::string& wanted_alias);

  bool can_compute(Range range) const override;
  /// Puts a column with this value in place of the tokens.
  void give(Range range, const std::string& value, const std::string& wanted_name);
  std::string add_total(const std::string& value, const std::string& wanted_name) override;
  void rewrite(Range range, const std::string& text) override;

  enum class Rows : std::uint8_t { kAll, kDistinct, kGrouped };
  /// `hints` go in its SELECT. Returns its alias.
  std::string finish(Rows rows, const std::string& hints = "");

 private:
  struct Column {
    std::string spelling;
    std::string value;
    std::string name;
    bool is_key = true;
  };

  const Column& column(Column wanted, bool keeps_name = false);
  /// The tokens will stand inside, or get new text; their columns need not come out.
  void set_aside(Range range) { set_aside_.push_back(range); }
  bool is_inside(const SqlTerm& term) const;
  void give_used_columns();

  SqlEditor* editor_;
  std::set<int> items_;
  std::string alias_;
  std::vector<int> order_;
  std::vector<const SqlTerm*> moved_;  ///< Of WHERE.
  std::vector<Range> set_aside_;
  std::vector<Column> columns_;
};

}  // namespace afterglow::source
