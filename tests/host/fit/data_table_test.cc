#include "mrf/data_table.hpp"

#include <gmock/gmock.h>

#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

DataTable table_from(std::string_view text, const DataTableOptions& options = {}) {
  const test::ScratchFolder folder;
  return read_data_table(folder.write("t.csv", text), options);
}

std::string table_refusal(std::string_view text, const DataTableOptions& options = {}) {
  return test::failure([&] { table_from(text, options); });
}

Model two_variables() {
  Model model;
  model.add_variable("region", {"EU", "NA"});
  model.add_variable("sold", {"no", "yes"});
  return model;
}

TEST(DataTable, OrdersStatesAndMergesRows) {
  const DataTable table = table_from("size,id,n,c\n10,a,2,x\nbig,b,1,?\n9,c,0.5,NA\n10,d,3,x\n",
                                     {.weight_column = "n", .ignored = {"id"}, .keeps_order = true});
  EXPECT_EQ(table.model.state_name(0, 0), "9");
  EXPECT_EQ(table.model.state_name(0, 2), "big");
  EXPECT_THAT(table.rows.states, ElementsAre(1, 0, 2, -1, 0, -1));
  EXPECT_THAT(table.rows.weights, ElementsAre(5, 1, 0.5));
  EXPECT_THAT(table.rows.lines, ElementsAre(2, 3, 4));
  EXPECT_THAT(table.merged_into, ElementsAre(0, 1, 2, 0));
}

TEST(DataTable, MatchesAModelByName) {
  const DataTable table = table_from("sold,note,region\nyes,a,NA\nNA,b,EU\n", {.model = two_variables()});
  EXPECT_THAT(table.rows.states, ElementsAre(1, 1, 0, -1));
  EXPECT_THAT(table.warnings, ElementsAre(HasSubstr("\"note\"")));
  EXPECT_THAT(table_from("sold\nyes\n", {.model = two_variables(), .hidden = {"region"}}).rows.states,
              ElementsAre(-1, 1));
  EXPECT_THAT(table_from("Sold,REGION\nyes,EU\n", {.model = two_variables()}).rows.states, ElementsAre(0, 1));
}

TEST(DataTable, WarnsOfStatesThatLookLikeMistakes) {
  EXPECT_THAT(table_from("a,b,c\nYes,1,null\nyes,1.0,x\n").warnings,
              ElementsAre(HasSubstr("\"Yes\" and \"yes\""), HasSubstr("\"1\" and \"1.0\""), HasSubstr("\"null\"")));
  EXPECT_THAT(table_from("a\nno\nno.\n").warnings, ElementsAre(HasSubstr("\"no\" and \"no.\"")));
  EXPECT_THAT(table_from(",a\n0,x\n1,y\n").warnings, ElementsAre(HasSubstr("no name")));
  EXPECT_THAT(table_from("a,x\nb,x\na,y\n").warnings, ElementsAre(HasSubstr("header missing")));
  EXPECT_THAT(table_from("0,1\n0,1\n").warnings, ElementsAre());
  EXPECT_THAT(table_from("a,b\ncaf\u00e9,x\ncafe\u0301,Total\n").warnings,
              ElementsAre(HasSubstr("another Unicode form"), HasSubstr("row of totals")));
}

TEST(DataTable, NamesTheLineOrTheColumn) {
  EXPECT_THAT(table_refusal("region,sold\nEU,no\nEU,maybe\n", {.model = two_variables()}),
              HasSubstr("t.csv, line 3, column \"sold\": unknown state \"maybe\""));
  EXPECT_THAT(table_refusal("sold\nno\n", {.model = two_variables()}),
              HasSubstr("line 1: there is no column for the variable \"region\""));
  EXPECT_THAT(table_refusal("a,b\n"), HasSubstr("no rows"));
  EXPECT_THAT(table_refusal("a,b\n1,?\n"), HasSubstr("column \"b\": every cell is missing"));
  EXPECT_THAT(table_refusal("a,n\n1,-2\n", {.weight_column = "n"}),
              HasSubstr("line 2, column \"n\": a weight must not be negative"));
  EXPECT_THAT(table_refusal("a,b\n1,2\n1,caf\xE9\n"),
              testing::AllOf(HasSubstr("line 3, column \"b\""), HasSubstr("UTF-8")));
  std::string ids = "a,id\n";
  for (int row = 0; row < 2000; ++row) ids += "x," + std::to_string(row) + "\n";
  EXPECT_THAT(table_refusal(ids), HasSubstr("line 1002, column \"id\": it has over 1000 different values"));
}

}  // namespace
}  // namespace mrf
