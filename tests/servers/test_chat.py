"""The chat example against clients that are not Weft's."""

import os
import signal
import socket

from servers.harness import ServerTest, reset

CHAT = os.environ["CHAT"]
LONGEST_LINE = 1000


class Member:
    def __init__(self, connection):
        self.connection = connection
        self.say = connection.sendall
        self.input = connection.makefile("rb")
        self.hear = self.input.readline

    def close(self):
        self.input.close()
        self.connection.close()


class ChatTest(ServerTest):
    def setUp(self):
        self.start(CHAT)
        self.members = []

    def join(self, **options):
        member = Member(self.dial(**options))
        self.addCleanup(member.close)
        self.members.append(member)
        self.assert_heard(self.members, b"* %d joined\n" % len(self.members))
        return member

    def assert_heard(self, members, *lines):
        for member in members:
            for line in lines:
                self.assertEqual(member.hear(), line)

    def test_line_goes_to_everyone_but_its_speaker(self):
        first, second, *others = [self.join() for _ in range(50)]
        first.say(b"hello\n")
        self.assert_heard([second, *others], b"1: hello\n")
        second.say(b"hello to you\n")
        self.assert_heard([first, *others], b"2: hello to you\n")

    def test_lines_keep_their_bytes_however_they_arrive(self):
        speaker, hearer = self.join(), self.join()
        speaker.say(b"one\r\n\n%s\0\xff\nhal")
        self.assert_heard([hearer], b"1: one\n", b"1: \n", b"1: %s\0\xff\n")
        speaker.say(b"ves\n")
        self.assert_heard([hearer], b"1: halves\n")

    def test_lines_of_several_speakers_stay_whole_and_in_order(self):
        *speakers, hearer = [self.join() for _ in range(5)]
        lines = [b"%d %s\n" % (i, b"x" * i) for i in range(200)]
        for speaker in speakers:
            speaker.say(b"".join(lines))
        heard = {}
        for _ in range(len(speakers) * len(lines)):
            number, _, line = hearer.hear().partition(b": ")
            heard.setdefault(int(number), []).append(line)
        self.assertTrue(heard == {number: lines for number in (1, 2, 3, 4)})

    def test_overlong_line_is_refused_and_the_next_goes_through(self):
        speaker, hearer = self.join(), self.join()
        longest = b"x" * LONGEST_LINE
        for size in (LONGEST_LINE + 1, 2 * LONGEST_LINE, 2 * LONGEST_LINE + 1, 4 << 20):
            for ending in (b"\n", b"\r\n"):
                speaker.say(b"y" * size + ending + longest + ending)
                self.assert_heard([speaker], b"* that line was too long\n")
                self.assert_heard([hearer], b"1: " + longest + b"\n")

    def test_unfinished_line_of_one_who_leaves_is_not_passed_on(self):
        hearer, *leavers = [self.join() for _ in range(3)]
        for number, size in ((2, 5), (3, 5 * LONGEST_LINE)):
            leavers[number - 2].say(b"bye\n" + b"x" * size)
            leavers[number - 2].connection.shutdown(socket.SHUT_WR)
            self.assert_heard([hearer], b"%d: bye\n" % number, b"* %d left\n" % number)

    def test_one_who_has_finished_talking_gets_its_answer_and_the_end(self):
        member = self.join()
        member.say(b"x" * 2 * LONGEST_LINE + b"\n")
        member.connection.shutdown(socket.SHUT_WR)
        self.assert_heard([member], b"* that line was too long\n", b"")

    def test_reset_harms_no_other_member(self):
        speaker, hearer, leaver = [self.join() for _ in range(3)]
        leaver.input.close()
        reset(leaver.connection)
        self.assert_heard([speaker, hearer], b"* 3 left\n")
        speaker.say(b"still here\n")
        self.assert_heard([hearer], b"1: still here\n")

    def test_slow_member_is_dropped_and_stalls_nobody(self):
        speaker, hearer = self.join(), self.join()
        slow = self.join(receive_buffer=4096)
        dropped = False
        for batch in range(1000):
            lines = [b"%d %d %s\n" % (batch, i, b"x" * 900) for i in range(64)]
            speaker.say(b"".join(lines))
            for line in lines:
                heard = hearer.hear()
                if heard == b"* 3 left\n":
                    dropped = True
                    heard = hearer.hear()
                self.assertEqual(heard, b"1: " + line)
            if dropped:
                break
        self.assertTrue(dropped)
        self.assert_reset(slow.connection)
        speaker.say(b"better\n")
        self.assert_heard([hearer], b"1: better\n")

    def test_sigint_stops_it_with_members_connected(self):
        members = [self.join() for _ in range(3)]
        members[0].say(b"said\nhalf said")
        self.assert_heard(members[1:], b"1: said\n")
        self.stop(signal.SIGINT)
        self.assert_heard(members[1:], b"")

    def test_wrong_arguments_are_explained(self):
        self.assert_refuses([CHAT], 2, "usage")
        self.assert_refuses([CHAT, "%s:%d" % self.address], 1, "already in use")
