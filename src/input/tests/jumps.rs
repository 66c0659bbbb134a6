//! Every notation for a list of jumps gives the same board, or says what does not add up.

use super::*;

fn squares(count: u32) -> Options {
    Options { squares: Some(count), ..Options::default() }
}

fn jumps(text: &str, options: &Options) -> Vec<(u32, u32)> {
    let found = boards_with(text.as_bytes(), options);
    let [Ok(board)] = &found[..] else { panic!("{text}: {found:?}") };
    crate::Board::try_from(board).unwrap().jumps().collect()
}

#[test]
fn every_way_to_list_jumps() {
    for text in [
        "3 22\n5\t8\n17;4\n",
        "3 → 22, 5=>8; 4 <- 17",
        "3,22 5,8 17,4",
        "(3, 22), (5, 8), (17, 4)",
        "- 3 to 22\n- from 5 to 8\n- 17 – 4",
        "Snakes and Ladders\n\n3 22 # 19 up\n17 4\n/* 1\n2 */ 5 8",
        "30\n2\n3 22\n5 8\n1\n17 4",
        "Ladders (2):\n3-22\n5-8\n1 snake\n17-4",
        "to,from\n22,3\n8,5\n4,17",
        ",type,start,end\n0,ladder,3,22\n1,snake,17,4\n2,Ladder,5,8",
        "3,22,ladder\n17,4,snake\n5,8,ladder",
        "snake 17 4\nladder 3 22\nladder 5 8",
        "snake_head;snake_tail;ladder_bottom;ladder_top\n17;4;3;22\n;;5;8",
        "[{\"snake id\": 1, \"head\": 17, \"tail\": 4}, {\"from\": 3, \"to\": 22}, {\"from\": 5, \"to\": 8}]",
        "Chutes: 17 4\nLadders: 3 22 5 8",
        "{\"size\": 30, \"snakes\": [{\"top\": 17, \"bottom\": 4}], \"portals\": {\"3\": 22, \"5\": 8}}",
        "[\n [\n  3,\n  22\n ],\n [\n  5,\n  8\n ],\n [\n  17,\n  4\n ]\n]",
        "[{\"id\":1,\"source\":3,\"dest\":22,\"kind\":\"ladder\"},{\"id\":2,\"source\":17,\"dest\":4,\"kind\":\"snake\"},{\"from\":5,\"to\":8}]",
        "- from: 3\n  to: 22\n  type: ladder\n- from: 17\n  to: 4\n  type: snake\n- from: 5\n  to: 8\n  type: ladder",
        "SNAKES_AND_LADDERS = {\n  3: 22,\n  17: 4,\n  5: 8,\n}",
        "void f() {\n  moves[3] = 22;\n  moves[5] = 8;\n  moves[17] = 4;\n}",
        "void f() {\n  ladders.put(3, 22);\n  ladders.put(5, 8);\n  add(new Snake(17, 4));\n}",
        "ladders = [Jump(3, 22), Jump(5, 8)]\nsnakes = dict([(17, 4)])",
        "Snakes & Ladders: 3-22, 17-4, 5-8",
        "Ladders:\n3 22\n5 8\nSnakes from head to tail\n17 4",
        "to,from\n22,3,\n8,5\n4,17",
        "|to|from|\n|22|3|\n|8|5|\n|4|17|",
        "type,from,to\nsnake,17,4\nportal,3,22\nportal,5,8",
        "- type: snake\n  from: 17\n  to: 4\n- type: portal\n  from: 3\n  to: 22\n- from: 5\n  to: 8",
        "snakes: [{colour: red, from: 17, to: 4}]\nladders: [{from: 3, to: 22}, {from: 5, to: 8}]",
        "3.0e+00 2.2e+01\n5. 8.000\n1.7E1 4",
        "from;to\n3,0;22,0\n5;8\n17;4",
        "3 22\n5 8\n# 6 9\n17 4 // 13 down",
        "<ladder from=\"3\" to=\"22\"/><ladder from=\"5\" to=\"8\"/>\n<snake from=\"17\" to=\"4\"/>",
        "| from | to |\n|---|---|\n| 3 | 22 |\n| 5 | 8 |\n| 17 | 4 |",
        r##"[{"from":3,"to":22,"note":"up, (far) # 19 // to 7"},{"from":5,"to":8,"color":"#2e7d32"},{"from":17,"to":4,"note":"no ladder [1"}]"##,
        "[(3, 22, 'up 19'), (5, 8, 'Bob, 2'), (17, 4, 'a (long) way')]",
        "Bob's ladders: 3-22, 5-8, and Al's snakes: 17-4",
        "note,to,from\n\"a; b: [1]\",22,3\n\"#ff0000\",8,5\nnear a ladder,4,17",
        "to,colour,from\n22,#ff0000,3\n8,#abc,5\n4,see: 2 more,17",
        "# to,from\n22,3\n8,5\n4,17",
        "# to from\n2.2e+01 3.0e+00\n8 5\n4 17",
        "# from, to\n(3, 22)\n(5, 8)\n(17, 4)",
        "# back to start\n3 22\n5 8\n17 4",
        "from,to\n3,22\n# 6,9\n5,8\n17,4",
        "Ladders: 3-22 and 5-8\nSnakes: 17-4",
        "3 to 22, 5 to 8, and 17 to 4",
        "L 3 22\nL 5 8\nS 17 4",
        "subida 3 22\nbajada 17 4\nsubida 5 8",
        "{\"up\": [[3, 22], [5, 8]], \"down\": [[17, 4]]}",
        "Board: 5 x 6\n3-22\n5-8\n17-4",
        "{\"rows\": 5, \"columns\": 6, \"size\": [5, 6], \"jumps\": {\"3\": 22, \"5\": 8, \"17\": 4}}",
    ] {
        for text in [text.into(), text.replace('\n', "\r\n")] {
            assert_eq!(jumps(&text, &squares(30)), [(3, 22), (5, 8), (17, 4)], "{text}");
        }
    }
    assert_eq!(jumps("[]", &squares(30)), []);
}

#[test]
fn a_list_of_jumps_that_does_not_add_up_says_where() {
    for (text, cause) in [
        ("3 22\n5 8 9", "2: 9 belongs to no pair"),
        ("3 22\n1\n5 8", "2: 1 belongs to no pair"),
        ("3\n3 22\n5 8", "1: 3 belongs to no pair, and is not the count of the 2"),
        ("3 -> 22 -> 5 -> 8", "1: 5 belongs to no pair"),
        ("[\n3, 22,\n5,\n17, 4, 9]", "3: 5 belongs to no pair"),
        ("[{\"from\": 3}, {\"to\": 22}]", "1: 3 belongs to no pair"),
        ("ladders:\n 3: 22\n 17: 4", "3: the ladder from 17 to 4 goes down"),
        ("17,4,snake\n3,22,snake", "2: the snake from 3 to 22 goes up"),
        ("3 22\n\n5 31", "3: 31 is not a square"),
        ("from,to\n5,8\n#N/A,22", "3: `#N/A` is not a square"),
        ("5,8\n#REF!,22", "2: 22 belongs to no pair"),
        ("3 2.5", "`2.5` is not a square"),
        ("[[-1,-1],[-1,3]]", "`-1` is not a square"),
        ("starts = [3, 5]\nends = [22, 8]", "separate lists"),
        ("[[3,5,17,20],[22,8,4,2]]", "4 numbers in a row"),
        ("nothing", "no jumps"),
        ("", "no jumps"),
        ("[[3,9", "1: a bracket that opens here is never closed"),
        ("{3: 22,\n17: 4,", "never closed"),
        ("Squares 1-30\nLadders: 3-22\nSnakes: 17-4", "1: the pair 1 and 30 is outside"),
        ("Squares 1-30\n3-22\n17-4", "1: the pair 1 and 30 is outside"),
        ("Squares 1-30\nSnakes: 17-4", "such as `Ladders: 3-22"),
        ("Snakes and Ladders 1-30\n3-22\n17-4", "1: the pair 1 and 30"),
        ("2-4 players\n3-22\n17-4", "1: the pair 2 and 4 is not written as"),
        ("a = {3: 22, 17: 4}\nb = {5: 8, 20: 2}", "2: the pair 5 and 8"),
        ("[[3,22],[17,4]]\n[[5,8],[20,2]]", "2: the pair 5 and 8 is outside"),
        ("Ladders: 3-22, 5-8\nSnakes: 17-4\nLadders: 6-9, 7-20", "3: the pair 6 and 9"),
        ("1. 3 -> 22\n2. 17 -> 4", "1: 1 belongs to no pair"),
        ("L = {3: 22, 17: 4}\nx = randint(1, 6)", "2: the pair 1 and 6 is outside"),
        ("2 1\n3 22\n5 8\n17 4", "1: the pair 2 and 1 may be counts"),
        ("30 2\n3 22\n17 4", "1: the pair 30 and 2 may be counts"),
        ("{3: 22,\n#5: 8,\n17: 4}", "2: a `#` before a number"),
        ("to,from\n22,3,9", "2: the row has 3 fields, but its header has 2"),
        ("to,from\n22 3 9\n4", "2: the row has 3 fields"),
        ("step[4] = +9; step[19] = -12", "signed distance"),
        ("4 +9\n19 -12", "signed distance"),
        (
            "colour,from,to\n#ff0000,3,22\ngreen,17,4",
            "2: this line starts with `#`, so it may be a comment or a row",
        ),
        (
            "# colour,from,to\n#ff0000,3,22\ngreen,17,4",
            "2: this line starts with `#`, so it may be a comment or a row",
        ),
        ("from,to\n# to,from\n3,22", "2: this comment may be a second header"),
        ("# to,from\n22 -> 3", "the header in the comment above"),
        ("# top bottom\n17 4", "may be a ladder or a snake"),
        ("[{\"name\": \"Green snake\", \"top\": 17, \"bottom\": 4}]", "may be a ladder or a snake"),
        ("{\"ladders\": \"3-22\", \"snakes\": []}", "`3-22` is in quotes"),
        ("[[17, 4], \"3 to 22\"]", "`3 to 22` is in quotes"),
        ("[{\"from\": \"A3\", \"to\": \"B5\"}, [17, 4]]", "`A3` is in quotes"),
        ("[{\"launch\": 3, \"destination\": 22}]", "the field `launch` is not known"),
        ("{\"size\": 6, \"ladders\": [[3, 22]]}", "`size` is 6, which does not fit"),
        ("6x6\n3-22", "the size `6x6` does not fit"),
        ("Ladders at 3 and 9", "3 belongs to no pair"),
        ("Players: 2-4\nJumps: 17-4", "is outside"),
        ("hop[3] = 18\nhop[24] = 0", "2: 0 is not a square; use 1 to 30, or add --zero-based"),
    ] {
        assert_refused(text, &squares(30), cause);
    }
}

#[test]
fn squares_from_zero_and_thousands() {
    let from_zero = Options { zero_based: true, ..squares(30) };
    assert_eq!(jumps("2 29\n16 0", &from_zero), [(3, 30), (17, 1)]);
    assert_refused("2 30", &from_zero, "use 0 to 29");
    assert_refused("5 2.000", &squares(2000), "thousands separator");
    assert_eq!(jumps("5 2.000", &squares(1999)), [(5, 2)]);
}

#[test]
fn a_size_may_be_the_side_but_a_die_is_no_side() {
    for text in ["{\"size\": 6, \"ladders\": [[3, 22]]}", "n = 6\n3 22", "6\n1\n3 22", "6×6\n3 22"]
    {
        assert_eq!(jumps(text, &squares(36)), [(3, 22)], "{text}");
    }
    assert_refused("sides: 6\n3 22", &squares(36), "the field `sides` is not known");
    assert_refused("6\n3 22", &squares(36), "is not the count of the 1");
}

#[test]
fn the_flag_skips_each_field_for_which_it_is_advised() {
    let skipping = Options { ignore_unknown_fields: true, ..squares(30) };
    for text in [
        "{\"ladders\": {\"3\": 22}, \"seed\": 7}",
        "[{\"from\": 3, \"seed\": -0.5, \"to\": 22}]",
        "seed: 7\nladders:\n  3: 22",
        "from,seed,to\n3,7,22",
    ] {
        let message = assert_refused(text, &squares(30), "the field `seed` is not known");
        assert!(message.contains("--ignore-unknown-fields"), "{message}");
        assert_eq!(jumps(text, &skipping), [(3, 22)], "{text}");
    }
}

#[test]
fn a_list_takes_under_15_times_its_size() {
    for [start, unit] in [
        ["", "1 2\n"],
        ["", "1-2 "],
        ["Ladders: ", "1 2 "],
        ["", "a 1 2\n"],
        ["", "1\n"],
        ["", "1\n1 2\n"],
        ["", "[1 2,1 2]"],
        ["", "a,"],
        ["from,to\n", ","],
        ["to,from\n", "2,1\n"],
    ] {
        let text = format!("{start}{}", unit.repeat(1_000_000 / unit.len()));
        let read = || assert_eq!(records(text.as_bytes(), &squares(30)).len(), 1);
        let most = allocation_counter::measure(read).bytes_max as usize;
        assert!(most < 15 * text.len(), "{unit:?}: {most}");
    }
}

#[test]
fn a_list_past_the_limit_is_refused_before_it_is_parsed() {
    let endless = "3 22 7\n".as_bytes().chain(std::io::repeat(b'\n'));
    let found = boards_with(endless, &squares(30));
    assert!(matches!(&found[..], [Err(why)] if why.contains("longer than the limit")), "{found:?}");
}
